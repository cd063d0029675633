"""dsh-keeper looks after a DeepSeek Harness agent's diary and memory store."""

__version__ = "0.1.0"
