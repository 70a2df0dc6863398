"""Part tables, placement exports and floorplans, in and back out."""
