"""From runs to predictions."""
