"""Other libraries' interfaces: PettingZoo and Gymnasium."""
