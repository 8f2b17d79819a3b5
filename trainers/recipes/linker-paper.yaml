# Two BERT towers, as in the Persona-Link paper. For one GPU. Add --dataset, and for the second stage --teacher.
# The paper gives no rate, batch size or lambda: these are usual ones for a bi-encoder.
output_dir: runs/linker-paper
base_model: google-bert/bert-base-uncased
shared: false
soft_weight: 1.0
learning_rate: 5.0e-5
warmup_steps: 100
num_train_epochs: 3
per_device_train_batch_size: 128
per_device_eval_batch_size: 128
logging_steps: 100
eval_strategy: epoch
save_steps: 1000
save_total_limit: 2
