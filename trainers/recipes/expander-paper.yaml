# The PECK paper's model and loss, for one GPU. Add --dataset, and --bf16 if the GPU has it.
output_dir: runs/expander-paper
encoder: google-bert/bert-base-uncased
decoder: openai-community/gpt2
prompted: false
warm_cross_attention: false
nll_weight: 0.8
ul_weight: 0.07
penalize_shared_tokens: true
# The paper has 366 profiles an anchor on average, and its best model at 11 to 13 epochs.
profiles_per_anchor: 366
num_train_epochs: 13
# The paper searched from 5e-6 to 5e-5, with Adam.
learning_rate: 5.0e-5
weight_decay: 0.0
per_device_train_batch_size: 16
logging_steps: 500
eval_strategy: steps
eval_steps: 10000
save_steps: 10000
save_total_limit: 2
load_best_model_at_end: true
