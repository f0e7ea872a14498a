"""From matched codes to instances: seeds, poses and their a contrario test."""
