/* A box, with (0, 0) at the image's outer corner. */
#ifndef PS_BOX_H
#define PS_BOX_H

typedef struct {
    float x0, y0, x1, y1;
} ps_box;

#endif
