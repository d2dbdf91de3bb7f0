collect_ignore = ["record.py", "0.1.0", "d56826d"]  # a script, and what releases made with it
