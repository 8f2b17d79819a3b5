# RoBERTa fine-tuned on all of Dialogue NLI, like the judge that scores the PECK paper. For one GPU. Add --dnli.
# The paper gives no settings for it: these are RoBERTa's usual ones for NLI.
output_dir: runs/judge-paper
base_model: FacebookAI/roberta-large-mnli
learning_rate: 1.0e-5
warmup_steps: 500
num_train_epochs: 2
per_device_train_batch_size: 32
held_out_share: 0.01
logging_steps: 100
eval_strategy: epoch
save_steps: 1000
save_total_limit: 2
