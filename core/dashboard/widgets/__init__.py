"""The Streamlit widgets that the pages are made of."""
