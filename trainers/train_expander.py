"""accelerate launch trainers/train_expander.py --config trainers/recipes/expander-cpu.yaml --dataset DIR"""

import sys

from peck_hf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", "expander", *sys.argv[1:]]))
