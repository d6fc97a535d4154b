"""Charts, tables and sentences, shared by the pages and the HTML report. None of it needs Streamlit."""
