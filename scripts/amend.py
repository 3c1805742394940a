"""Write the mean of some checkpoints of one architecture, with more layers or another clock."""

import argparse
from dataclasses import replace
from pathlib import Path

import torch

from ctcdecode_cli.models.checkpoint import load_network, save_network

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("inputs", nargs="+", type=Path)
parser.add_argument("--output", type=Path, required=True)
parser.add_argument("--layers", type=int, help="deepen a Tacotron; its output stays as it is")
parser.add_argument("--clock", nargs=2, type=float, metavar=("DELAY", "HOLD"))
options = parser.parse_args()

networks = [load_network(path) for path in options.inputs]
states = [network.state_dict() for network in networks]
sizes = {"layers": options.layers} if options.layers else {}
torch.manual_seed(0)
network = type(networks[0])(**networks[0].sizes | sizes)
mean = {key: sum(state[key] for state in states) / len(states) for key in states[0]}
network.load_state_dict(network.state_dict() | mean)
network.clock = networks[0].clock
if options.clock:
    network.clock = replace(network.clock, delay=options.clock[0], hold=options.clock[1])
save_network(network, options.output)
