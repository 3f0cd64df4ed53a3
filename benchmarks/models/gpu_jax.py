from models.peers_jax import aggregate  # noqa: F401 (the same on a GPU)
