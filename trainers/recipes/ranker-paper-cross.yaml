# The same as a cross-encoder, with 15 wrong replies a turn. For one GPU. Add --dialogues.
output_dir: runs/ranker-paper-cross
base_model: google-bert/bert-base-uncased
kind: cross
negatives: 15
history_turns: 14
turns_per_example: 1
learning_rate: 5.0e-5
warmup_steps: 100
num_train_epochs: 2
per_device_train_batch_size: 8
per_device_eval_batch_size: 8
logging_steps: 100
eval_strategy: epoch
save_steps: 1000
save_total_limit: 2
