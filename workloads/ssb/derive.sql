-- Makes the tables of schema.sql from those of TPC-H. DuckDB runs it, with integer division.

create macro date_key(day) as (year(day) * 10000 + month(day) * 100 + day(day))::integer;
create macro cents(amount) as (amount * 100)::integer;
-- Ten to a nation, such as 'UNITED KI1'.
create macro city(nation, key) as rpad(nation, 9, ' ') || key % 10;
-- The dimensions are smaller than TPC-H's, so its foreign keys wrap around.
create macro wrapped(key, size) as ((key - 1) % size + 1)::integer;

create view place as
select n_nationkey, n_name, r_name from tpch.nation join tpch.region on r_regionkey = n_regionkey;

create table sizes as
select (select count(*) / 5 from tpch.customer) as customers,
       (select count(*) / 5 from tpch.supplier) as suppliers,
       (select least(count(*), 200000 * floor(1 + log2(greatest(1, count(*) / 200000))))::bigint
        from tpch.part) as parts;

create view date as
select date_key(day) as d_datekey,
       strftime(day, '%B %-d, %Y') as d_date,
       dayname(day) as d_dayofweek,
       monthname(day) as d_month,
       year(day)::integer as d_year,
       date_key(day) / 100 as d_yearmonthnum,
       strftime(day, '%b%Y') as d_yearmonth,
       (dayofweek(day) + 1)::integer as d_daynuminweek,
       day(day)::integer as d_daynuminmonth,
       dayofyear(day)::integer as d_daynuminyear,
       month(day)::integer as d_monthnuminyear,
       (dayofyear(day) / 7 + 1)::integer as d_weeknuminyear,
       case when month(day) <= 3 then 'Winter'
            when month(day) = 4 then 'Spring'
            when month(day) <= 8 then 'Summer'
            when month(day) <= 10 then 'Fall'
            else 'Christmas' end as d_sellingseason,
       (dayofweek(day) = 6)::integer as d_lastdayinweekfl,
       (day = last_day(day))::integer as d_lastdayinmonthfl,
       (date_key(day) % 10000 in (101, 704, 1225))::integer as d_holidayfl,
       (isodow(day) <= 5)::integer as d_weekdayfl
from generate_series(date '1992-01-01', date '1998-12-31', interval 1 day) as days (day)
order by day;

create view customer as
select c_custkey::integer as c_custkey, c_name, c_address, city(n_name, c_custkey) as c_city,
       n_name as c_nation, r_name as c_region, c_phone, c_mktsegment
from tpch.customer join place on n_nationkey = c_nationkey, sizes
where c_custkey <= customers
order by 1;

create view supplier as
select s_suppkey::integer as s_suppkey, s_name, s_address, city(n_name, s_suppkey) as s_city,
       n_name as s_nation, r_name as s_region, s_phone
from tpch.supplier join place on n_nationkey = s_nationkey, sizes
where s_suppkey <= suppliers
order by 1;

create view part as
select p_partkey::integer as p_partkey,
       split_part(p_name, ' ', 2) || ' ' || split_part(p_name, ' ', 3) as p_name,
       'MFGR#' || right(p_mfgr, 1) as p_mfgr,
       'MFGR#' || right(p_brand, 2) as p_category,
       'MFGR#' || right(p_brand, 2) || p_partkey % 40 + 1 as p_brand1,
       split_part(p_name, ' ', 1) as p_color,
       p_type, p_size, p_container
from tpch.part, sizes
where p_partkey <= parts
order by 1;

create view lineorder as
select l_orderkey as lo_orderkey,
       l_linenumber as lo_linenumber,
       wrapped(o_custkey, customers) as lo_custkey,
       wrapped(l_partkey, parts) as lo_partkey,
       wrapped(l_suppkey, suppliers) as lo_suppkey,
       date_key(o_orderdate) as lo_orderdate,
       o_orderpriority as lo_orderpriority,
       o_shippriority as lo_shippriority,
       l_quantity::integer as lo_quantity,
       cents(l_extendedprice) as lo_extendedprice,
       cents(o_totalprice) as lo_ordtotalprice,
       cents(l_discount) as lo_discount,
       cents(l_extendedprice * (1 - l_discount)) as lo_revenue,
       cents(l_extendedprice) / l_quantity::integer * 6 / 10 as lo_supplycost,
       cents(l_tax) as lo_tax,
       date_key(l_commitdate) as lo_commitdate,
       l_shipmode as lo_shipmode
from tpch.lineitem join tpch.orders on o_orderkey = l_orderkey, sizes
order by 1, 2;
