"""Average checkpoints of one architecture: `average.py IN.pt... OUT.pt`."""

import sys
from pathlib import Path

from ctcdecode_cli.models.checkpoint import load_network, save_network

*inputs, output = map(Path, sys.argv[1:])
networks = [load_network(path) for path in inputs]
states = [network.state_dict() for network in networks]
networks[-1].load_state_dict({key: sum(s[key] for s in states) / len(states) for key in states[0]})
save_network(networks[-1], output)
