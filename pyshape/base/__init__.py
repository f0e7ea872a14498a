"""What both pipelines share: images, curves, argument checks, threads and files."""
