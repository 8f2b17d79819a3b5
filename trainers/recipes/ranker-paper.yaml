# BERT on the joined context, as in the Persona-Link paper, which follows Humeau et al. (2020). For one GPU. Add --dialogues.
output_dir: runs/ranker-paper
base_model: google-bert/bert-base-uncased
kind: bi
history_turns: 14
turns_per_example: 1
learning_rate: 5.0e-5
warmup_steps: 100
num_train_epochs: 4
per_device_train_batch_size: 128
per_device_eval_batch_size: 128
logging_steps: 100
eval_strategy: epoch
save_steps: 1000
save_total_limit: 2
