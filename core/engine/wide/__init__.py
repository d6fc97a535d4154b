"""A sweep's rates and seeds as one model, for a GPU, where launching a kernel costs more than running it."""
