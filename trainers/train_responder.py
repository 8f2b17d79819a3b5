"""accelerate launch trainers/train_responder.py --config trainers/recipes/responder-cpu.yaml --dialogues FILE"""

import sys

from peck_hf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", "responder", *sys.argv[1:]]))
