"""What happened in an episode, as each seat saw it. None of this runs until it is asked for."""
