# The paper's method on a small shared encoder. Add --dataset, and for the second stage --teacher.
output_dir: runs/linker
base_model: sentence-transformers/all-MiniLM-L6-v2
lora_rank: 32
dropout: 0.0
attention: eager
learning_rate: 1.0e-3
warmup_steps: 8
num_train_epochs: 1
per_device_train_batch_size: 64
per_device_eval_batch_size: 64
use_cpu: true
logging_steps: 20
eval_strategy: "no"
save_steps: 50
save_total_limit: 2
