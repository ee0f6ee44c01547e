"""The passes, in folders by topic. Each folder lists its flags in its `PASSES`."""
