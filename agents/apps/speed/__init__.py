"""`rummy bench` times playing and training on one core, beside other libraries."""
