"""msfix finds shape bugs in MindSpore code without running it, and repairs them."""
