"""The Streamlit widgets, and the worker processes behind them."""
