# The bundled judge: the CPU recipe's result, trained further on pairs like those that the guard meets.
# Add --dnli and --profiles; docs/training.md has the command.
output_dir: runs/judge-guard
base_model: cross-encoder/nli-MiniLM2-L6-H768
start_from: runs/judge
dnli_passes: 1
moved_pairs: 2000
profile_pairs: 8000
written_pairs: 21000
held_out_share: 0.05
lora_rank: 16
dropout: 0.0
learning_rate: 4.0e-4
warmup_steps: 40
num_train_epochs: 1
per_device_train_batch_size: 48
per_device_eval_batch_size: 48
train_sampling_strategy: group_by_length
use_cpu: true
logging_steps: 100
eval_strategy: "no"
save_steps: 200
save_total_limit: 2
