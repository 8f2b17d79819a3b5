# The bundled linker, before a short second run with more small talk. docs/training.md has both commands.
# Scale and cosines suit E5, which before training puts even unrelated sentences near 0.7.
output_dir: runs/linker-written
base_model: intfloat/e5-base-v2
written_passes: 1
reword_links: true
expansions: 3
scale: 50.0
small_talk_cosine: 0.7
held_out_share: 0.002
match_threshold: 0.75
lora_rank: 16
dropout: 0.0
attention: eager
learning_rate: 7.0e-4
warmup_steps: 10
max_steps: 240
per_device_train_batch_size: 64
per_device_eval_batch_size: 64
use_cpu: true
logging_steps: 20
eval_strategy: "no"
save_steps: 40
save_total_limit: 2
