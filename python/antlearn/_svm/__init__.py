"""RBF support vector machines, on scikit-learn's engine and on the native one."""
