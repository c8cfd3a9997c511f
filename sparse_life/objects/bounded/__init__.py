"""Objects and censuses on bounded boards, including those across joined edges."""
