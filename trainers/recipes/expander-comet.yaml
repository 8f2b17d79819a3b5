# The bundled COMET: GPT-2 with LoRA on ATOMIC's nine relations. Add --atomic, and --bf16 if the CPU has bf16 instructions.
output_dir: runs/comet
architecture: comet
decoder: openai-community/gpt2
lora_rank: 24
dropout: 0.0
attention: eager
max_steps: 254
learning_rate: 7.0e-4
warmup_steps: 50
per_device_train_batch_size: 32
per_device_eval_batch_size: 32
train_sampling_strategy: group_by_length
use_cpu: true
logging_steps: 50
eval_strategy: "no"
save_steps: 100
save_total_limit: 2
