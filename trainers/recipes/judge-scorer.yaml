# The bundled scoring judge: another base model, seed and draw of pairs than the judge that filters and guards.
# Add --dnli, --profiles and --anion; docs/training.md has the command.
output_dir: runs/scorer
base_model: cross-encoder/nli-deberta-v3-xsmall
seed: 7
dnli_passes: 2
fact_passes: 2
moved_pairs: 4000
profile_pairs: 8000
tail_pairs: 3000
unrelated_pairs: 8000
held_out_share: 0.05
lora_rank: 16
dropout: 0.0
learning_rate: 8.0e-4
warmup_steps: 60
num_train_epochs: 1
per_device_train_batch_size: 48
per_device_eval_batch_size: 48
train_sampling_strategy: group_by_length
use_cpu: true
logging_steps: 100
eval_strategy: "no"
save_steps: 200
save_total_limit: 2
