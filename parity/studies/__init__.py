"""Ready-made runs, written on the public interface."""
