"""The experiments of Yano, Shibata and Ishii, with their rule and with ours: `python -m bench.paper`."""

RULES = {"equal": "equal split", "variance": "published rule", "surprise": "our rule"}
