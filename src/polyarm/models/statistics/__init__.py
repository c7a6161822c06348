"""What models keep about past rewards and contexts: moments, scales and windows."""
