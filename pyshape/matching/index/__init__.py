"""A collection of images, stored to be searched many times.

`blocks` and `shards` are the segment files, and `catalogue` lists them. `writing` and `merging`
change an index; `snapshot`, `searching` and `sharing` read one. `shape_index` is the public face.
"""
