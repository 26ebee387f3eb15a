// GNUstep looks for the blocks runtime under this name.
#include <Block.h>
