# One process for each GPU of one machine. Add --num_processes for another count.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_processes: 2
main_process_ip: 127.0.0.1
gpu_ids: all
use_cpu: false
