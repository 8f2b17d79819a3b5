# The bundled judge. Add --dnli, --profiles and --anion; docs/training.md has the command.
output_dir: runs/judge
base_model: cross-encoder/nli-MiniLM2-L6-H768
lora_rank: 16
dropout: 0.0
learning_rate: 6.0e-4
warmup_steps: 60
num_train_epochs: 2
per_device_train_batch_size: 32
per_device_eval_batch_size: 32
train_sampling_strategy: group_by_length
use_cpu: true
logging_steps: 100
eval_strategy: epoch
save_steps: 200
save_total_limit: 2
