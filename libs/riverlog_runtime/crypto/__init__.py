"""Key rings, and their two uses here: `sealing` hides cards, and `tokens` names players."""
