"""What jobs run on: the keeper, runs, the applier and its safeguards."""
