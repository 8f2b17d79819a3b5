"""accelerate launch trainers/train_ranker.py --config trainers/recipes/ranker-cpu.yaml --dialogues FILE"""

import sys

from peck_hf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", "ranker", *sys.argv[1:]]))
