# COMPAC on all of GPT-2's weights, for one GPU. Add --dialogues and --expansions, and --kind gpt2 for the plain generator.
output_dir: runs/responder-paper
base_model: openai-community/gpt2
kind: compac
history_turns: 5
turns_per_example: 1
kl_steps: 4000
learning_rate: 6.25e-5
warmup_steps: 100
num_train_epochs: 3
per_device_train_batch_size: 32
per_device_eval_batch_size: 32
logging_steps: 100
eval_strategy: epoch
save_steps: 1000
save_total_limit: 2
