"""Controls, forms and notices that several pages share."""
