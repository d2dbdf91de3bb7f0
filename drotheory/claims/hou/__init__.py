"""The statements of Hou, Huang and Zhang, with their repairs and sharper forms."""
