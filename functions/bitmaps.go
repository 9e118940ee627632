package functions

// BitmapBucketNumber returns the number of the bitmap that has the bit for a whole number.
func BitmapBucketNumber(col any) Column { return callColumns("bitmap_bucket_number", col) }

// BitmapBitPosition returns the position of the bit for a whole number in its bitmap.
func BitmapBitPosition(col any) Column { return callColumns("bitmap_bit_position", col) }

// BitmapConstructAgg returns a bitmap in which the bits at the group's positions are set.
func BitmapConstructAgg(col any) Column { return callColumns("bitmap_construct_agg", col) }

// BitmapOrAgg returns the union of a group's bitmaps.
func BitmapOrAgg(col any) Column { return callColumns("bitmap_or_agg", col) }

// BitmapAndAgg returns the intersection of a group's bitmaps.
func BitmapAndAgg(col any) Column { return callColumns("bitmap_and_agg", col) }

// BitmapCount returns the number of bits that are set in a bitmap.
func BitmapCount(col any) Column { return callColumns("bitmap_count", col) }
