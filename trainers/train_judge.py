"""accelerate launch trainers/train_judge.py --config trainers/recipes/judge-cpu.yaml --dnli FILE"""

import sys

from peck_hf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", "judge", *sys.argv[1:]]))
