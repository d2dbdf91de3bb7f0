# Importing the scenarios installs the device, which must not happen in the tests' own process.
collect_ignore = ["scenarios.py"]
