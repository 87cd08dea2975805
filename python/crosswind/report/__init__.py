"""Reports: a result folder becomes comparisons, shown in the terminal or as one HTML file."""
