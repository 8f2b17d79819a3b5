"""accelerate launch trainers/train_linker.py --config trainers/recipes/linker-cpu.yaml --dataset FOLDER"""

import sys

from peck_hf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", "linker", *sys.argv[1:]]))
