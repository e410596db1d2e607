"""Events say what happened in an episode, as each seat saw it. They are made on demand."""
