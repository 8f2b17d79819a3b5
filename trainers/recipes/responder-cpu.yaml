# COMPAC with LoRA. It reads 16 turns, so that a whole dialogue is one pass. Add --dialogues.
output_dir: runs/responder
base_model: openai-community/gpt2
kind: compac
history_turns: 16
lora_rank: 16
dropout: 0.0
attention: eager
learning_rate: 1.0e-3
warmup_steps: 8
num_train_epochs: 1
per_device_train_batch_size: 1
per_device_eval_batch_size: 1
use_cpu: true
logging_steps: 20
eval_strategy: "no"
save_steps: 100
save_total_limit: 2
