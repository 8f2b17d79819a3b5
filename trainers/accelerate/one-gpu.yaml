# accelerate launch --config_file trainers/accelerate/one-gpu.yaml trainers/train_expander.py --config paper ...
compute_environment: LOCAL_MACHINE
distributed_type: "NO"
num_processes: 1
gpu_ids: "0"
use_cpu: false
